"""Each shape of responses, brought to a column per item."""
