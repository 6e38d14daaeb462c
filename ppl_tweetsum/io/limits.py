"""Sizes that real posts stay far below. Input past them is refused before it fills the memory."""

POST_CHARACTERS = 100_000
COLUMNS = 20_000
LINE_BYTES = 64 << 20
# For what cannot be read piece by piece: a JSON document, a workbook, piped or compressed Parquet.
DOCUMENT_BYTES = 512 << 20
