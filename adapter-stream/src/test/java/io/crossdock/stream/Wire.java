package io.crossdock.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Handler;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.RequestHeader;

/** A bare connection, for the requests that no stock client can be made to send. */
public final class Wire implements AutoCloseable {
    final DataInputStream in;
    final DataOutputStream out;
    private final Socket socket;
    private final Deque<RequestHeader> unanswered = new ArrayDeque<>();
    private int correlationId;

    Wire(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) KafkaFixture.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
        out = new DataOutputStream(socket.getOutputStream());
    }

    void send(ApiMessage request, int version) throws IOException {
        var header = new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "wire", correlationId++);
        unanswered.add(header);
        ByteBuf frame = Unpooled.wrappedBuffer(
                MessageUtil.toByteBufferAccessor(header.data(), header.headerVersion())
                        .buffer(),
                MessageUtil.toByteBufferAccessor(request, (short) version).buffer());
        out.writeInt(frame.readableBytes());
        out.write(ByteBufUtil.getBytes(frame));
    }

    <T> T receive(Class<T> type) throws IOException {
        return type.cast(
                AbstractResponse.parseResponse(ByteBuffer.wrap(in.readNBytes(in.readInt())), unanswered.remove())
                        .data());
    }

    <T> T ask(ApiMessage request, int version, Class<T> type) throws IOException {
        send(request, version);
        return receive(type);
    }

    static ProduceRequestData produceRequest(String topic, MemoryRecords batch) {
        ProduceRequestData request = new ProduceRequestData().setAcks((short) -1);
        request.topicData()
                .add(new TopicProduceData()
                        .setName(topic)
                        .setPartitionData(List.of(new PartitionProduceData().setRecords(batch))));
        return request;
    }

    PartitionProduceResponse produce(String topic, MemoryRecords batch) throws IOException {
        return ask(produceRequest(topic, batch), 9, ProduceResponseData.class)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(0);
    }

    Errors produceError(String topic, MemoryRecords batch) throws IOException {
        return Errors.forCode(produce(topic, batch).errorCode());
    }

    public static FetchRequestData fetchRequest(String topic, long offset, int waitMillis) {
        return new FetchRequestData()
                .setMinBytes(1)
                .setMaxWaitMs(waitMillis)
                .setTopics(List.of(new FetchTopic()
                        .setTopic(topic)
                        .setPartitions(List.of(
                                new FetchPartition().setFetchOffset(offset).setPartitionMaxBytes(1)))));
    }

    PartitionData fetched() throws IOException {
        return receive(FetchResponseData.class).responses().get(0).partitions().get(0);
    }

    /** Its records have the timestamps 1000, 2000 and so on. */
    static MemoryRecords batch(int sequence, String... values) {
        return MemoryRecords.withIdempotentRecords(
                Compression.NONE,
                7,
                (short) 0,
                sequence,
                IntStream.range(0, values.length)
                        .mapToObj(i -> new SimpleRecord(1_000L * (i + 1), values[i].getBytes(UTF_8)))
                        .toArray(SimpleRecord[]::new));
    }

    /** Changes a batch, and gives it the right checksum again. */
    static MemoryRecords patched(MemoryRecords batch, Handler<ByteBuffer> change) {
        ByteBuffer bytes = batch.buffer();
        change.handle(bytes);
        CRC32C crc = new CRC32C();
        crc.update(bytes.duplicate().position(21));
        return MemoryRecords.readableRecords(bytes.putInt(17, (int) crc.getValue()));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
