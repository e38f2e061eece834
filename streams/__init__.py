"""The service and the command line: everything that knows of Kafka, Redis or files."""
