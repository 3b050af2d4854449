"""What needs several fits: comparing models, choosing item models, Q-matrices, DIF and drift."""
