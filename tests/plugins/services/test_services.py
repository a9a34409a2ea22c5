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


def test_kombu_and_polled_queues(project):
    mapped = project("""
        == bus.py
        import aio_pika
        from kombu import Connection, Consumer, Exchange, Producer, Queue
        def handle(body, message): ...
        def work():
            connection = Connection()
            connection.Producer().publish({}, exchange=Exchange("media"), routing_key="video")
            Producer(connection, Exchange("logs")).publish({})
            connection.Producer(routing_key="direct").publish({})
            Consumer(connection, [Queue("video")], callbacks=[handle]).consume()
            connection.Consumer(Queue("audio"), callbacks=[handle])
            connection.SimpleQueue("simple").put({})
            connection.SimpleQueue("simple").get().payload.get("id")
        def get_consumers(Consumer, channel):
            return [Consumer(queues=[Queue("mixed")], callbacks=[handle])]
        async def poll(channel: aio_pika.Channel):
            await channel.default_exchange.publish(1, routing_key="polled")
            await (await channel.get_queue("polled")).get()
        """)
    assert summary(mapped) == {
        "media": "queue write", "logs": "queue write", "direct": "queue write", "video": "queue read",
        "audio": "queue read", "mixed": "queue read", "simple": "queue read write", "polled": "queue read write",
    }  # fmt: skip
    assert entries(mapped) == {("consumer", name, "handle", "RabbitMQ") for name in ("video", "audio", "mixed")}


def test_sqs_queues_are_named_by_url_or_by_name(project):
    mapped = project("""
        == bus.py
        import os, boto3
        def work(bot):
            client, sqs = boto3.client("sqs"), boto3.resource("sqs")
            client.send_message(QueueUrl=os.getenv("QUEUE", "https://sqs.example/1/orders"), MessageBody="")
            client.receive_message(QueueUrl=client.get_queue_url(QueueName="orders")["QueueUrl"])
            sqs.get_queue_by_name(QueueName="mail").send_messages(Entries=[])
            sqs.Queue("https://sqs.example/1/mail").receive_messages()
            bot.send_message("hello")
        == bus.js
        import { SendMessageBatchCommand } from "@aws-sdk/client-sqs";
        export const put = (sqs) => sqs.send(new SendMessageBatchCommand({ QueueUrl: process.env.JOBS_URL }));
        export const take = (sqs) => sqs.receiveMessage({ QueueUrl: "https://sqs.example/1/old" });
        """)
    assert summary(mapped) == {
        "orders": "queue read write", "mail": "queue read write", "{JOBS_URL}": "queue write", "old": "queue read",
    }  # fmt: skip


def test_subscribers_and_publishers(project):
    mapped = project("""
        == streams.py
        from faststream.kafka import KafkaBroker
        from faststream.nats import NatsBroker
        from faststream.rabbit import RabbitBroker, RabbitQueue
        kafka, nats, rabbit = KafkaBroker(), NatsBroker(), RabbitBroker()
        @kafka.subscriber("paid", "refunded")
        @kafka.publisher("books")
        def account(): ...
        @nats.subscriber("logs", queue="workers")
        async def log():
            await rabbit.publish("hello", queue="mail")
            await kafka.publisher("audit").publish("hello")
        @rabbit.subscriber(RabbitQueue("mail"), "exchange")
        def mail(): ...
        == math.ts
        import { EventPattern, MessagePattern } from "@nestjs/microservices";
        import { Kafka } from "kafkajs";
        class Maths {
          @MessagePattern({ cmd: "sum" }) add() {}
          @EventPattern("created") greet() {
            new Kafka({}).producer().send({ topic: "paid", messages: [] });
            new Kafka({}).producer().sendBatch({ topicMessages: [{ topic: "refunded", messages: [] }] });
          }
        }
        """)
    assert summary(mapped) == {
        "paid": "queue read write", "refunded": "queue read write", "books": "queue write", "logs": "queue read",
        "mail": "queue read write", "audit": "queue write", "sum": "queue read", "created": "queue read",
    }  # fmt: skip
    assert {(name, function) for _, name, function, _ in entries(mapped)} == {
        ("paid, refunded", "account"), ("logs", "log"), ("mail", "mail"), ("sum", "Maths.add"),
        ("created", "Maths.greet"),
    }  # fmt: skip


def test_dramatiq_and_huey(project):
    mapped = project("""
        == tasks.py
        import dramatiq
        from huey import RedisHuey, crontab
        from huey.contrib.djhuey import db_task
        huey = RedisHuey("shop")
        @dramatiq.actor
        def count(): ...
        @dramatiq.actor(queue_name="mail", actor_name="welcome")
        def greet(): ...
        @huey.task()
        def resize(): ...
        @huey.periodic_task(crontab(minute="0"))
        def sweep(): ...
        @db_task()
        def save(): ...
        def work():
            count.send(), greet.send_with_options(delay=5), resize.schedule(delay=5)
        """)
    assert summary(mapped) == {
        "default": "queue read write", "mail": "queue read write", "shop": "queue read write", "huey": "queue read",
    }  # fmt: skip
    assert entries(mapped) == {
        ("task", "count", "count", "default"),
        ("task", "welcome", "greet", "mail"),
        ("task", "resize", "resize", "shop"),
        ("task", "save", "save", "huey"),
        ("schedule", "sweep", "sweep", "crontab(minute=0)"),
    }


def test_the_lesser_caches(project):
    mapped = project("""
        == caches.py
        import aiocache, diskcache
        from flask_caching import Cache
        from pymemcache.client.base import Client
        async def work():
            Cache().set("flask", 1, timeout=1)
            Cache().delete_many("flask", "other")
            await aiocache.Cache().set("aio", 1, ttl=2)
            await aiocache.Cache().multi_get(["aio"])
            Client("host").set("mem", 1, 3)
            diskcache.Cache("folder").add("disk", 1, expire=4)
        == caches.ts
        import NodeCache from "node-cache";
        import { createCache } from "cache-manager";
        export const work = () => [new NodeCache().set("node", 1, 5), createCache().set("managed", 1, 6)];
        """)
    assert {name: store["expiry"] for name, store in mapped.stores().items() if store.get("expiry")} == {
        "flask": ["1 s"], "aio": ["2 s"], "mem": ["3 s"], "disk": ["4 s"], "node": ["5 s"], "managed": ["6 ms"],
    }  # fmt: skip
    assert [summary(mapped)[name] for name in ("other", "aio")] == ["cache delete", "cache read write"]


def test_clients_that_take_a_stores_name(project):
    mapped = project("""
        == stores.py
        import boto3, chromadb, faiss
        from pinecone import Pinecone
        from pymilvus import MilvusClient
        def work(vectors):
            Pinecone().create_index(name="songs", dimension=8)
            Pinecone().Index("songs").upsert_records("namespace", [])
            Pinecone().Index("songs").search(namespace="namespace")
            MilvusClient().create_collection("faces", 8)
            MilvusClient().search(collection_name="faces", data=vectors)
            chromadb.PersistentClient().delete_collection(name="notes")
            faiss.write_index(faiss.IndexFlatL2(8), "words.faiss")
            boto3.client("s3").get_paginator("list_objects_v2").paginate(Bucket="logs")
            boto3.client("s3").download_file("backups", "key", "file")
            boto3.resource("s3").Object("media", "key").put(Body=b"")
        == stores.js
        import { Pinecone } from "@pinecone-database/pinecone";
        export const find = () => new Pinecone().index("films").namespace("a").query({ topK: 1 });
        """)
    assert summary(mapped) == {
        "songs": "vector read write", "faces": "vector read", "notes": "vector delete", "words.faiss": "vector write",
        "logs": "object read", "backups": "object read", "media": "object write", "films": "vector read",
    }  # fmt: skip


def test_argparse_and_commander(project):
    mapped = project("""
        == cli.py
        import argparse
        def add(args): ...
        def main():
            remote = argparse.ArgumentParser().add_subparsers().add_parser("remote")
            parser = remote.add_subparsers().add_parser("add", help="Add one")
            parser.set_defaults(func=add, verbose=False)
        == cli.js
        const { Command, program } = require("commander");
        function clone() {}
        function serve() {}
        program.command("clone <source> [target]").option("-q").action(clone);
        program.addCommand(new Command("serve").action(serve));
        """)
    assert entries(mapped) == {
        ("command", "remote add", "add", ""), ("command", "clone", "clone", ""), ("command", "serve", "serve", ""),
    }  # fmt: skip


def test_a_task_decorator_may_be_called_by_hand(project):
    mapped = project("""
        == tasks.py
        import dramatiq
        from celery import shared_task
        class Job:
            def __call__(self): ...
        class Sweep(Job):
            __name__ = "sweep"
        def greet(): ...
        sweep = dramatiq.actor(Sweep(), queue_name="chores")
        greeting = shared_task(queue="mail")(greet)
        def start():
            sweep.send(), greeting.delay()
        """)
    assert summary(mapped) == {"chores": "queue read write", "mail": "queue read write"}
    assert entries(mapped) == {("task", "sweep", "Job.__call__", "chores"), ("task", "greet", "greet", "mail")}
