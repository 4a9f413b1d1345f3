---
_deployment_task: "{{ lookup('stackplan.compute.role_arguments', 'deployment') }}"
