"""Creates a topic, produces to it, consumes it in a group and prints what it saw. Takes HOST:PORT."""
import sys

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

servers = {"bootstrap.servers": sys.argv[1]}
admin = AdminClient(servers)
admin.create_topics([NewTopic("t", 1, 3, config={"retention.ms": "60000"})])["t"].result()
admin.create_partitions([NewPartitions("t", 2)])["t"].result()
for described in admin.describe_configs([ConfigResource("topic", "t")]).values():
    print("retention", described.result()["retention.ms"].value)

producer = Producer({**servers, "transactional.id": "x"})
producer.init_transactions()
producer.begin_transaction()
producer.produce("t", "aborted", partition=0)
producer.flush()
producer.abort_transaction()
producer.begin_transaction()
producer.produce("t", "a", partition=0)
producer.commit_transaction()
producer = Producer(servers)
producer.produce("t", "b", partition=1)
producer.flush()

consumer = Consumer({**servers, "group.id": "g", "auto.offset.reset": "earliest"})
consumer.subscribe(["t"])
print("read", *sorted(consumer.poll().value().decode() for _ in range(2)))
consumer.commit(asynchronous=False)
print("committed", consumer.committed([TopicPartition("t", 1)])[0].offset)
print("groups", *[group.id for group in admin.list_groups()])
consumer.close()

admin.delete_topics(["t"])["t"].result()
print("topics", len(admin.list_topics().topics))
