env: dev
port: 80
settings: {tls: "{{ env == 'prod' }}"}
