"""Does with kafka-python what confluent_client.py does, but for transactions, which it lacks."""
import sys

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, NewPartitions, NewTopic

servers = sys.argv[1]
admin = KafkaAdminClient(bootstrap_servers=servers)
admin.create_topics([NewTopic("t", 1, 3, topic_configs={"retention.ms": "60000"})])
admin.create_partitions({"t": NewPartitions(2)})
[described] = admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, "t", {"retention.ms": None})])
print("retention", described.resources[0][4][0][1])

producer = KafkaProducer(bootstrap_servers=servers)
for partition, value in enumerate([b"a", b"b"]):
    producer.send("t", value, partition=partition).get()
producer.close()

consumer = KafkaConsumer("t", bootstrap_servers=servers, group_id="g", auto_offset_reset="earliest")
print("read", *sorted(next(consumer).value.decode() for _ in range(2)))
consumer.commit()
print("committed", admin.list_consumer_group_offsets("g")[TopicPartition("t", 1)].offset)
print("groups", *[name for name, _ in admin.list_consumer_groups()])
consumer.close()

admin.delete_topics(["t"])
print("topics", len(admin.list_topics()))
