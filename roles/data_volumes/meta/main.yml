---
allow_duplicates: true
galaxy_info:
  author: The stackplan.compute maintainers
  description: Create volumes and attach them to a server in order
  license: GPL-3.0-or-later
  min_ansible_version: '2.15'
