// Does with kafkajs what confluent_client.py does.
const { Kafka, ConfigResourceTypes, logLevel } = require('kafkajs');

async function main() {
  const kafka = new Kafka({ brokers: [process.argv[2]], logLevel: logLevel.NOTHING });
  const admin = kafka.admin();
  const configEntries = [{ name: 'retention.ms', value: '60000' }];
  await admin.createTopics({ topics: [{ topic: 't', replicationFactor: 3, configEntries }] });
  await admin.createPartitions({ topicPartitions: [{ topic: 't', count: 2 }] });
  const described = await admin.describeConfigs({
    resources: [{ type: ConfigResourceTypes.TOPIC, name: 't', configNames: ['retention.ms'] }],
  });
  console.log('retention', described.resources[0].configEntries[0].configValue);

  const transactional = kafka.producer({ transactionalId: 'x', idempotent: true, maxInFlightRequests: 1 });
  await transactional.connect();
  for (const value of ['aborted', 'a']) {
    const transaction = await transactional.transaction();
    await transaction.send({ topic: 't', messages: [{ value, partition: 0 }] });
    await (value === 'a' ? transaction.commit() : transaction.abort());
  }
  const producer = kafka.producer();
  await producer.connect();
  await producer.send({ topic: 't', messages: [{ value: 'b', partition: 1 }] });

  const consumer = kafka.consumer({ groupId: 'g' });
  await consumer.subscribe({ topic: 't', fromBeginning: true });
  const read = [];
  await new Promise((enough, failed) => {
    const eachMessage = async ({ message }) => read.push(String(message.value)) === 2 && enough();
    consumer.run({ eachMessage }).catch(failed);
  });
  console.log('read', ...read.sort());
  await consumer.disconnect();
  const [{ partitions }] = await admin.fetchOffsets({ groupId: 'g', topics: ['t'] });
  console.log('committed', partitions.find(({ partition }) => partition === 1).offset);
  console.log('groups', ...(await admin.listGroups()).groups.map(({ groupId }) => groupId));

  await admin.deleteTopics({ topics: ['t'] });
  console.log('topics', (await admin.listTopics()).length);
  await Promise.all([transactional, producer, admin].map((client) => client.disconnect()));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
