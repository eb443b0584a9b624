# The image for the sandbox setting "docker". From the checkout, with Deskhand's version as the tag:
#
#   docker build -f packaging/sandbox.Dockerfile -t deskhand-sandbox:VERSION .

FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.9,<1"
WORKDIR /source
COPY pyproject.toml uv.lock ./
# The app's locked dependencies, less the large ones that no code in the sandbox needs.
RUN uv export --frozen --no-dev --no-emit-project --output-file locked.txt \
        --prune faster-whisper --prune litellm --prune pyside6 --prune xllamacpp \
    && uv pip install --target /packages --requirements locked.txt
COPY agent_core /packages/agent_core
RUN python -m compileall -q /packages

FROM python:3.11-slim
COPY --from=build /packages /usr/local/lib/python3.11/site-packages
USER 65534:65534
