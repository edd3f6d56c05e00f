payments:
  url: https://payments.example.com
  verify_tls: true
