"""The editors' page, and the JSON API that it stands on."""
