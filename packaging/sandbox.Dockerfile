# The image for the sandbox setting "docker". From the checkout, with Deskhand's version as the tag:
#
#   docker build -f packaging/sandbox.Dockerfile -t deskhand-sandbox:0.1.0 .

FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.9,<1"
WORKDIR /source
COPY pyproject.toml uv.lock ./
# What run_python promises, then what load_table reads with, at the app's own locked versions.
RUN uv export --frozen --no-dev --no-hashes --no-emit-project --output-file locked.txt \
    && uv pip install --target /packages --constraint locked.txt \
        beautifulsoup4 matplotlib numpy openpyxl pandas "pypdf[crypto]" python-docx trafilatura \
        formualizer python-pptx scikit-learn scipy statsmodels tabulate \
        chardet lxml olefile python-calamine xlrd
COPY agent_core /packages/agent_core
RUN python -m compileall -q /packages

FROM python:3.11-slim
COPY --from=build /packages /usr/local/lib/python3.11/site-packages
USER 65534:65534
