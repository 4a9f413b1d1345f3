---
# A loop attaches one volume at a time, so the devices follow the order of the list.
- name: Attach several volumes in order
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    volume_names: [example-tables, example-logs, example-backups]
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-volumes
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        state: "{{ example_state }}"

    - name: Volumes
      stackplan.compute.os_volume_v3:
        name: "{{ item }}"
        size: 1
        state: "{{ example_state }}"
      loop: "{{ volume_names }}"

    - name: Attachments
      stackplan.compute.os_volume_attach_v2:
        instance: example-volumes
        volume: "{{ item }}"
      loop: "{{ volume_names }}"
      register: attached
      when: example_state == "present"

    - name: Device of each volume
      ansible.builtin.debug:
        msg: "{{ dict(volume_names | zip(attached.results | map(attribute='attachment.device'))) }}"
      when: example_state == "present"
