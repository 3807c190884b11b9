"""CSV and TSV, as people type them and spreadsheets save them."""
