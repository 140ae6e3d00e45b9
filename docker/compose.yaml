# docker compose -f docker/compose.yaml up --build --wait
name: rescorer

services:
  nginx:
    image: nginx:1.28-alpine
    ports:
      - "127.0.0.1:${RESCORER_PORT:-8000}:8080"
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    depends_on:
      replica:
        condition: service_healthy
    restart: unless-stopped

  replica:
    build: ..
    deploy:
      replicas: ${REPLICAS:-2}
    environment:
      RESCORER_MODEL: ${MODEL:+/models/${MODEL}}
      RESCORER_REDIS_URL: redis://redis:6379/0
      RESCORER_API_KEYS: ${RESCORER_API_KEYS:-}
      # Only nginx reaches the replicas, and it is published on loopback. Keys, if set, still apply.
      RESCORER_ALLOW_ANONYMOUS: "true"
      RESCORER_WORKERS: ${RESCORER_WORKERS:-1}
    volumes:
      - ${MODELS:-./models}:/models:ro
    depends_on:
      - redis
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 70s
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    # Conversations last minutes, so nothing goes to disk.
    command: [redis-server, --save, "", --maxmemory, 1gb, --maxmemory-policy, volatile-ttl]
    restart: unless-stopped
