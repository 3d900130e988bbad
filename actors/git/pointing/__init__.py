"""Points what leads to the user's checkout at the checkout in which a command runs."""
