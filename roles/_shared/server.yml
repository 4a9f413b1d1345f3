---
# The body of both boot roles. It reads the variables that start with stackplan_role.
- name: Manage the server
  vars:
    stackplan_task: "{{ lookup('stackplan.compute.role_arguments', stackplan_role) }}"
  block:
    - name: Refuse variables that do not fit together
      ansible.builtin.fail:
        msg: "{{ stackplan_task.problems | join(' ') }}"
      when: stackplan_task.problems | length > 0

    - name: Apply the arguments
      block:
        - name: Server
          stackplan.compute.os_instance_v2:
            _arguments: "{{ stackplan_task.arguments }}"
          register: stackplan_server
      always:
        - name: Return the result # noqa: var-naming[no-jinja]
          ansible.builtin.set_fact:
            "{{ stackplan_role }}_result": "{{ stackplan_server }}"

    - name: Delete the data volumes
      ansible.builtin.include_tasks: delete_volumes.yml
      when: stackplan_task.volumes_to_delete | length > 0 and stackplan_server is success
      vars:
        stackplan_connection: "{{ stackplan_task.connection }}"
        stackplan_volume_names: "{{ stackplan_task.volumes_to_delete }}"

    - name: Make the server reachable
      ansible.builtin.import_tasks: reach.yml
      vars:
        stackplan_servers: "{{ [stackplan_server.instance | default(none)] | select | list }}"
