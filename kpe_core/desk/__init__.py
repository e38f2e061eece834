"""What editors do with the published state: search it, see what is rising, and give orders about it."""
