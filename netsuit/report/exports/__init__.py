"""Results for programs, spreadsheets and papers."""
