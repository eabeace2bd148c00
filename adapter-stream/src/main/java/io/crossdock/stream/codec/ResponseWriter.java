package io.crossdock.stream.codec;

import io.crossdock.api.Connection;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.Records;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** Writes responses straight into a connection's output. */
public final class ResponseWriter implements Writable {
    private final Connection connection;
    private final ByteBuffer number = ByteBuffer.allocate(10);

    public ResponseWriter(Connection connection) {
        this.connection = connection;
    }

    public void send(int correlationId, ApiMessage response, short version) {
        ObjectSerializationCache cache = new ObjectSerializationCache();
        boolean tagged = ApiMessageType.fromApiKey(response.apiKey()).responseHeaderVersion(version) > 0;
        writeInt(Integer.BYTES + (tagged ? 1 : 0) + response.size(cache, version));
        writeInt(correlationId);
        if (tagged) {
            writeUnsignedVarint(0);
        }
        response.write(this, cache, version);
    }

    @Override
    public void writeRecords(BaseRecords records) {
        if (records instanceof Batches batches) {
            batches.buffers().forEach(this::writeBatch);
        } else {
            // The library's own answer to a fetch that has failed as a whole.
            Writable.super.writeRecords(records);
        }
    }

    /** After compaction a stored batch may have a checksum in place of its leader epoch, which a client must not take for one. */
    private void writeBatch(ByteBuffer batch) {
        int epochAt = batch.position() + Records.LOG_OVERHEAD;
        int restAt = epochAt + Integer.BYTES;
        if (batch.getInt(epochAt) == RecordBatch.NO_PARTITION_LEADER_EPOCH) {
            writeByteBuffer(batch);
        } else {
            writeByteBuffer(batch.duplicate().limit(epochAt));
            writeInt(RecordBatch.NO_PARTITION_LEADER_EPOCH);
            writeByteBuffer(batch.duplicate().position(restAt));
        }
    }

    @Override
    public void writeByteBuffer(ByteBuffer bytes) {
        connection.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }

    @Override
    public void writeByteArray(byte[] bytes) {
        connection.out().writeBytes(bytes);
    }

    @Override
    public void writeByte(byte value) {
        connection.out().writeByte(value);
    }

    @Override
    public void writeShort(short value) {
        connection.out().writeShort(value);
    }

    @Override
    public void writeInt(int value) {
        connection.out().writeInt(value);
    }

    @Override
    public void writeLong(long value) {
        connection.out().writeLong(value);
    }

    @Override
    public void writeDouble(double value) {
        connection.out().writeDouble(value);
    }

    @Override
    public void writeUnsignedVarint(int value) {
        ByteUtils.writeUnsignedVarint(value, number.clear());
        connection.out().writeBytes(number.flip());
    }

    @Override
    public void writeVarint(int value) {
        writeUnsignedVarint((value << 1) ^ (value >> 31));
    }

    @Override
    public void writeVarlong(long value) {
        ByteUtils.writeVarlong(value, number.clear());
        connection.out().writeBytes(number.flip());
    }
}
