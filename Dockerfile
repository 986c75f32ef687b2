FROM python:3.15-slim
ENV PYTHONUNBUFFERED=1 NETSUIT_DATA_DIR=/data

COPY requirements.txt requirements.lock /src/
RUN pip install --no-cache-dir --requirement /src/requirements.txt --constraint /src/requirements.lock
COPY . /src
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --create-home --uid 10001 netsuit \
    && install --directory --owner netsuit --mode 700 /data

USER netsuit
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["netsuit", "web", "--host", "0.0.0.0", "--port", "8000"]
