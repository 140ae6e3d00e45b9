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
    stop_grace_period: 70s  # it stops first, and must wait for the replicas' answers
    restart: unless-stopped

  replica:
    build:
      context: ..
      args:
        EXTRAS: ${EXTRAS:-}
    deploy:
      replicas: ${REPLICAS:-2}
    environment:
      RESCORER_MODEL: ${MODEL:+/models/${MODEL}}
      RESCORER_REDIS_URL: redis://redis:6379/0
      RESCORER_PROFILES_REDIS_URL: redis://profiles:6379/0
      RESCORER_API_KEYS: ${RESCORER_API_KEYS:-}
      # Only nginx reaches the replicas, and it is published on loopback. Keys, if set, still apply.
      RESCORER_ALLOW_ANONYMOUS: "true"
      RESCORER_WORKERS: ${RESCORER_WORKERS:-1}
    volumes:
      # The long form, in which `models` is a folder and not the name of a volume.
      - type: bind
        source: ${MODELS:-./models}
        target: /models
        read_only: true
    depends_on:
      - redis
      - profiles
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 70s
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    # Conversations last minutes, so nothing goes to disk.
    command: [redis-server, --save, "", --maxmemory, 1gb, --maxmemory-policy, volatile-ttl]
    restart: unless-stopped

  profiles:
    image: redis:7.4-alpine
    # Profiles are users' work: each write is on disk before it is answered, and none is evicted.
    command: [redis-server, --save, "", --appendonly, "yes", --appendfsync, always,
              --maxmemory-policy, noeviction]
    volumes:
      - profiles:/data
    restart: unless-stopped

volumes:
  profiles:
