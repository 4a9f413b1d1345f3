---
_cluster_task: "{{ lookup('stackplan.compute.role_arguments', 'cluster') }}"
_cluster_arguments: "{{ _cluster_task.arguments }}"
_cluster_health_check: "{{ [playbook_dir, cluster_health_check or ''] | path_join }}"
_cluster_problems: >-
  {{ _cluster_task.problems + (['cluster_health_check names %s, which is not a file.' % _cluster_health_check]
                               if cluster_health_check and _cluster_health_check is not file else []) }}
