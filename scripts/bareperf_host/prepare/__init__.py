"""From the user's commands to a request: workloads are compiled and files gathered."""
