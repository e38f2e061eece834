"""From what newsrooms send to `Article`s: files are cut into records, and a record becomes an article or a refusal."""
