"""How much input is accepted. Importing this costs nothing, so the web process may."""

MIB = 2**20

MIN_HOSTS = 3
MAX_HOSTS = 100_000
# For a file that is a matrix, and for any work or output that needs one.
MAX_MATRIX_HOSTS = 10_000
# Over eleven years of hourly ones.
MAX_SNAPSHOTS = 100_000
# A file of hosts with more located ones that have no RTT is a directory, such as RIPE's probes.
MAX_UNBUILT = 2000
# Clients times candidates, in a question of placement.
MAX_PLACEMENT_PAIRS = 10_000_000

# Room for 10,000 hosts as 64-bit floats, or as text of up to ten characters a cell.
MAX_UPLOAD_BYTES = 1024 * MIB
MAX_UNPACKED_BYTES = 1024 * MIB
# One file for each of 10,000 hosts. Members of archives count.
MAX_FILES = 10_000
MAX_ARCHIVE_DEPTH = 3

# These formats take many times their size in memory once parsed.
MAX_JSON_BYTES = 256 * MIB
MAX_WORKBOOK_BYTES = 256 * MIB
MAX_SHEET_CELLS = 25_000_000

MAX_NAME_LENGTH = 120
