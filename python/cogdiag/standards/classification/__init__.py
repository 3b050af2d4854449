"""The accuracy and consistency of levels, estimated from one administration of a test."""
