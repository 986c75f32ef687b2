"""Rows, columns and cells, as people and spreadsheets write them."""
