# MODEL_DIR=/absolute/path/to/models/digits docker compose -f deploy/compose.yaml up
services:
  serving:
    image: tensorflow/serving:${SERVING_TAG:-latest}
    environment:
      MODEL_NAME: mmi
    command:
      - --enable_batching=true
      - --batching_parameters_file=/etc/serving/batching.config
    # The server has no authentication, so only this machine may reach it.
    ports:
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - type: bind
        source: ${MODEL_DIR:?set MODEL_DIR to the absolute path that was given to export --to}
        target: /models/mmi
        read_only: true
      - type: bind
        source: ./batching.config
        target: /etc/serving/batching.config
        read_only: true
    restart: unless-stopped
