"""Standard setting: from a panel's judgements to levels, and how reliably a test assigns them."""
