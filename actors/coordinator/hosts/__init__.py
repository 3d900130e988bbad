"""What the Coordinator knows of hosts: which can take a job, and with which agents."""
