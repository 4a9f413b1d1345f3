---
allow_duplicates: true
galaxy_info:
  author: The stackplan.compute maintainers
  description: Manage a fleet, with a health check between disrupted servers
  license: GPL-3.0-or-later
  min_ansible_version: '2.15'
