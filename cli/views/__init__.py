"""Internal. Renders runs for people; decides nothing."""
