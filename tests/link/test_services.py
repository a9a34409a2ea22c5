"""Caches, queues, other stores, and the ways in that are no routes."""

from archmap.lib.model.index import symbol_of


def summary(mapped):
    """Each store's kind, then its operations."""
    return {
        name: " ".join([store["kind"], *sorted({use["operation"] for use in store["uses"]})])
        for name, store in mapped.stores().items()
    }


def entries(mapped):
    index = mapped.index()
    assert index["unresolved"] == []
    return {(e["kind"], e["name"], symbol_of(e["function"]), e["detail"]) for e in index["entry_points"]}


def test_caches_are_named_by_their_keys(project):
    mapped = project("""
        == app/cache.py
        import datetime, json, redis
        from django.core.cache import cache
        client = redis.Redis.from_url("redis://:hunter2@host")
        def remember(key, value):
            client.setex(key, 60 * 60, json.dumps(value))
        def work(user, request, options):
            remember(f"cart:{user}", 1)
            client.hgetall(f"cart:{user}").get("total")
            client.pipeline().incr("hits").expire("hits", 5).execute()
            request.app.state.redis.delete("a", "b")
            client.publish("news", 1)
            cache.set("page::%s" % user, 1, timeout=datetime.timedelta(minutes=1, seconds=30))
            client.set(request.META["TOKEN"], 1)
            options.get("colour")
        == web/cache.js
        import { createClient } from "redis";
        const client = createClient();
        export const save = (id) => client.set(`session:${id}`, 1, { EX: 10 }) && client.hGet("seen", id);
        """)
    assert summary(mapped) == {
        "cart:{}": "cache read write", "hits": "cache update", "a": "cache delete", "b": "cache delete",
        "news": "queue write", "page::{}": "cache write", "session:{}": "cache write", "seen": "cache read",
        "unnamed (Redis)": "cache write",
    }  # fmt: skip
    stores = mapped.stores()
    expiries = [stores[name]["expiry"] for name in ("cart:{}", "hits", "page::{}", "session:{}")]
    assert expiries == [["3600 s"], ["5 s"], ["90 s"], ["10 s"]]
    assert stores["hits"]["file"] is None


def test_task_queues(project):
    mapped = project("""
        == shop/tasks.py
        from celery import Celery, shared_task
        from celery.schedules import crontab
        app = Celery()
        app.conf.beat_schedule = {"nightly": {"task": "tidy-up", "schedule": crontab(hour=3)}}
        @shared_task(queue="mail")
        def send(): ...
        @app.task(name="tidy-up")
        def tidy(): ...
        def export(): ...
        == shop/api.py
        from rq import Queue
        from shop.tasks import app, send
        exports = Queue("exports")
        def order():
            send.delay()
            send.apply_async(queue="urgent")
            app.send_task("shop.tasks.tidy")
            exports.enqueue("shop.tasks.export")
        """)
    assert summary(mapped) == {
        "mail": "queue read write", "urgent": "queue write", "celery": "queue read write", "exports": "queue write",
    }  # fmt: skip
    assert entries(mapped) == {
        ("task", "send", "send", "mail"),
        ("task", "tidy-up", "tidy", "celery"),
        ("task", "export", "export", "exports"),
        ("schedule", "nightly", "tidy", "crontab(hour=3)"),
    }


def test_background_work_reaches_stores_but_raises_nothing_in_the_route(project):
    routes = project("""
        == app.py
        import asyncio, threading
        from celery import shared_task
        from fastapi import FastAPI, HTTPException
        app = FastAPI()
        def threaded():
            open("log.csv", "a")
            raise HTTPException(401)
        async def later():
            raise HTTPException(402)
        @shared_task
        def queued():
            raise HTTPException(403)
        async def awaited():
            raise HTTPException(404)
        @app.get("/")
        async def home():
            threading.Thread(target=threaded).start()
            asyncio.create_task(later())
            queued.delay()
            await awaited()
        """).routes()
    assert (routes["GET /"]["error_codes"], routes["GET /"]["storages"]) == ([404], ["celery", "log.csv"])


def test_brokers(project):
    mapped = project("""
        == bus.py
        import aio_pika, pika
        from kafka import KafkaConsumer, KafkaProducer
        def handle(*message): ...
        def rabbit():
            channel = pika.BlockingConnection().channel()
            channel.queue_declare(queue="jobs")
            channel.basic_publish(exchange="", routing_key="jobs", body="")
            channel.basic_consume(queue="jobs", on_message_callback=handle)
        async def modern(channel: aio_pika.Channel):
            exchange = await channel.declare_exchange("logs")
            await exchange.publish(1, routing_key="info")
            await (await channel.declare_queue("audit")).consume(handle)
        def kafka():
            KafkaProducer().send("orders", b"")
            for message in KafkaConsumer("paid"): ...
        == bus.ts
        import { Kafka } from "kafkajs";
        import { Queue, Worker } from "bullmq";
        import { InjectQueue, Processor } from "@nestjs/bullmq";
        function ship() {}
        async function listen() {
          const consumer = new Kafka({}).consumer({});
          await consumer.subscribe({ topics: ["orders"] });
          await consumer.run({ eachMessage: ship });
          new Queue("mail").add("welcome", {});
          new Worker("mail", ship);
        }
        @Processor("audio")
        class Audio {
          constructor(@InjectQueue("video") private next: Queue) {}
          process() { this.next.add("cut", {}); }
        }
        """)
    assert summary(mapped) == {
        "jobs": "queue read write", "logs": "queue write", "audit": "queue read", "orders": "queue read write",
        "paid": "queue read", "mail": "queue read write", "audio": "queue read", "video": "queue write",
    }  # fmt: skip
    assert {(name, function) for _, name, function, _ in entries(mapped)} == {
        ("jobs", "handle"), ("audit", "handle"), ("paid", "kafka"), ("orders", "ship"), ("mail", "ship"),
        ("audio", "Audio.process"),
    }  # fmt: skip


def test_vector_object_and_document_stores(project):
    mapped = project("""
        == stores.py
        import os, boto3, chromadb, faiss, pymongo
        from google.cloud import storage
        from minio import Minio
        from pymilvus import Collection, CollectionSchema, DataType, FieldSchema
        from qdrant_client import QdrantClient, models
        def work(text):
            QdrantClient().create_collection("products", vectors_config=models.VectorParams(size=384))
            QdrantClient().query_points(collection_name="products")
            Collection("faces", CollectionSchema([FieldSchema("id", DataType.INT64, is_primary=True)])).insert([])
            chromadb.Client().get_or_create_collection("notes").query().get("ids")
            faiss.read_index("words.faiss").search(text, 1)
            boto3.client("s3").upload_file("a", "backups", "b")
            boto3.resource("s3").Bucket("media").Object("key").delete()
            boto3.resource("dynamodb").Table("t").get("x")
            Minio("host").get_object(os.environ["S3_BUCKET"], "key")
            storage.Client().bucket("reports").blob("a").upload_from_string("")
            db = pymongo.MongoClient().shop
            db.users.find_one({})["name"].find("a")
            db["carts"].insert_one({})
            text.find("x")
        == upload.js
        import { PutObjectCommand } from "@aws-sdk/client-s3";
        export const put = (s3) => s3.send(new PutObjectCommand({ Bucket: "avatars" }));
        """)
    assert summary(mapped) == {
        "products": "vector read", "faces": "vector write", "notes": "vector read", "words.faiss": "vector read",
        "backups": "object write", "media": "object delete", "{S3_BUCKET}": "object read", "reports": "object write",
        "avatars": "object write", "users": "collection read", "carts": "collection create",
    }  # fmt: skip
    stores = mapped.stores()
    assert stores["products"]["fields"] == [{"name": "vector", "type": "", "constraints": ["size 384"]}]
    assert stores["faces"]["fields"] == [{"name": "id", "type": "INT64", "constraints": ["primary key"]}]


def test_only_nameable_data_files_are_stores(project):
    mapped = project("""
        == files.py
        from pathlib import Path
        import pandas as pd
        def work(name):
            pd.read_csv(Path(__file__).parent / "data" / "sales.csv").to_parquet(f"./out/{name}.parquet")
            Path("state.json").write_text("")
            pd.read_csv("s3://lake/a.csv"), pd.read_csv("https://user:hunter2@host/a.csv")
            open(name), open(f"{name}.json"), open("README.txt"), open("templates/mail.txt"), open("page.html")
        == files.js
        const fs = require("fs"), path = require("path");
        fs.readFileSync(path.join(__dirname, "state.json")), fs.readFileSync("package.json");
        """)
    assert summary(mapped) == {
        "data/sales.csv": "file read", "out/{}.parquet": "file write", "state.json": "file read write",
        "lake": "object read",
    }  # fmt: skip


def test_commands_and_schedules(project):
    mapped = project("""
        == pyproject.toml
        [project.scripts]
        shop = "shop.cli:main"
        == package.json
        {"name": "@acme/tick", "bin": "./tick.js"}
        == src/shop/cli.py
        import click, schedule, typer
        from apscheduler.schedulers.background import BackgroundScheduler
        @click.group()
        def main(): ...
        @main.command()
        def load_data(): ...
        @typer.Typer().command("greet")
        def hello(): ...
        BackgroundScheduler().add_job(hello, "cron", hour=3)
        schedule.every(5).minutes.do(load_data)
        if __name__ == "__main__":
            main()
        == src/shop/management/commands/prune.py
        from django.core.management import BaseCommand
        class Command(BaseCommand):
            def handle(self): ...
        == tick.js
        const cron = require("node-cron");
        function tick() {}
        cron.schedule("* * * * *", tick);
        == jobs.ts
        import { Cron } from "@nestjs/schedule";
        class Jobs { @Cron("0 3 * * *") sweep() {} }
        """)
    assert entries(mapped) == {
        ("command", "shop", "main", ""),
        ("command", "tick", "", ""),
        ("command", "main load-data", "load_data", ""),
        ("command", "greet", "hello", ""),
        ("command", "prune", "Command.handle", ""),
        ("script", "src/shop/cli.py", "", ""),
        ("schedule", "hello", "hello", "cron hour=3"),
        ("schedule", "load_data", "load_data", "every(5).minutes"),
        ("schedule", "tick", "tick", "* * * * *"),
        ("schedule", "sweep", "Jobs.sweep", "0 3 * * *"),
    }
