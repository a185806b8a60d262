port: 8080
url: "http://{{ inventory_hostname }}:{{ port }}"
