package io.crossdock.benchmarks.clients;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.requests.ProduceRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.utils.Utils;

/**
 * One connection, with a fetch session on every partition of a topic. Kafka's own producer and consumer visit each partition for each
 * request, and this client does not.
 */
final class BareKafkaClient implements AutoCloseable {
    /** Both requests name their topics in this version. */
    private static final short VERSION = 11;

    private final Socket socket;
    private final DataInputStream in;
    private final String topic;
    private final FetchRequestData request =
            new FetchRequestData().setMaxWaitMs(500).setMinBytes(1).setSessionEpoch(0);

    /** The offsets that the next request states. */
    private final Map<Integer, Long> moved = new TreeMap<>();

    BareKafkaClient(InetSocketAddress address, String topic, int partitions) throws IOException {
        this.socket = new Socket(address.getAddress(), address.getPort());
        socket.setTcpNoDelay(true);
        this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        this.topic = topic;
        IntStream.range(0, partitions).forEach(partition -> moved.put(partition, 0L));
    }

    /** The values of the next records. */
    List<byte[]> fetch() throws IOException {
        List<FetchPartition> stated = moved.entrySet().stream()
                .map(at -> new FetchPartition()
                        .setPartition(at.getKey())
                        .setFetchOffset(at.getValue())
                        .setPartitionMaxBytes(1 << 20))
                .toList();
        moved.clear();
        FetchResponseData response = (FetchResponseData) ask(new FetchRequest(
                request.setTopics(List.of(new FetchTopic().setTopic(topic).setPartitions(stated))), VERSION));
        if (response.errorCode() != 0 || response.sessionId() == 0) {
            throw new BenchmarkFailure("the broker keeps no fetch session: " + Errors.forCode(response.errorCode()));
        }
        request.setSessionId(response.sessionId()).setSessionEpoch(request.sessionEpoch() + 1);
        List<byte[]> values = new ArrayList<>();
        for (var answers : response.responses()) {
            for (var answer : answers.partitions()) {
                Errors.forCode(answer.errorCode()).maybeThrow();
                for (var record : FetchResponse.recordsOrFail(answer).records()) {
                    values.add(Utils.toArray(record.value()));
                    moved.put(answer.partitionIndex(), record.offset() + 1);
                }
            }
        }
        return values;
    }

    /** Appends one record to the first partition, and waits until it is stored. */
    void produce(byte[] value) throws IOException {
        var batch = new ProduceRequestData.PartitionProduceData()
                .setRecords(MemoryRecords.withRecords(
                        Compression.NONE, new SimpleRecord(System.currentTimeMillis(), value)));
        ProduceRequestData data = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        data.topicData()
                .add(new ProduceRequestData.TopicProduceData().setName(topic).setPartitionData(List.of(batch)));
        for (var stored : ((ProduceResponseData) ask(new ProduceRequest(data, VERSION))).responses()) {
            Errors.forCode(stored.partitionResponses().get(0).errorCode()).maybeThrow();
        }
    }

    private ApiMessage ask(AbstractRequest asked) throws IOException {
        RequestHeader header = new RequestHeader(asked.apiKey(), VERSION, "bench", 0);
        ByteBuffer body = asked.serializeWithHeader(header);
        socket.getOutputStream()
                .write(ByteBuffer.allocate(Integer.BYTES + body.remaining())
                        .putInt(body.remaining())
                        .put(body)
                        .array());
        ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(in.readInt()));
        return AbstractResponse.parseResponse(frame, header).data();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
