"""`kpe mirror`: events are read from Kafka (reader), become rows (rows), and are written to SQL tables (database)."""
