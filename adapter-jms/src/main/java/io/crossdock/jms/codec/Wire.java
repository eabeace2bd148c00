package io.crossdock.jms.codec;

import io.crossdock.api.Connection;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageDispatch;
import org.apache.activemq.openwire.OpenWireFormat;
import org.apache.activemq.util.ByteSequence;

/**
 * ActiveMQ's marshallers, in the loose encoding and with no cache, so that they hold no state and any thread may use
 * them. A command's bytes here are its protocol version, its type and its fields.
 */
public final class Wire {
    public static final String PROTOCOL = "openwire";
    static final int OLDEST_VERSION = 9;
    public static final int NEWEST_VERSION = 12;
    static final int LARGE_BYTES = 16 << 10;

    private static final Map<Integer, OpenWireFormat> FORMATS = new ConcurrentHashMap<>();

    private Wire() {}

    /** Only for bytes that have passed {@link FrameCheck}. */
    static DataStructure read(byte[] command) {
        try {
            // The version stands where a nested object has the flag that says that it is present.
            return format(command[0])
                    .looseUnmarshalNestedObject(new ByteBufInputStream(Unpooled.wrappedBuffer(command)));
        } catch (IOException | IllegalArgumentException e) {
            throw Refusal.invalid("malformed command: " + Text.quote(String.valueOf(e.getMessage())));
        }
    }

    /** A command as {@link #read} takes it. */
    public static byte[] stored(DataStructure command) {
        ByteBuf frame = Unpooled.buffer();
        write(command, NEWEST_VERSION, Integer.MAX_VALUE, frame);
        return ByteBufUtil.getBytes(frame.skipBytes(Integer.BYTES - 1).setByte(Integer.BYTES - 1, NEWEST_VERSION));
    }

    /** Appends a frame, or nothing if it throws. */
    public static void write(DataStructure command, int version, int maxFrameBytes, ByteBuf out) {
        write(command, version, maxFrameBytes, out, new ByteBufOutputStream(out), 0);
    }

    private static void write(
            DataStructure command, int version, int maxFrameBytes, ByteBuf out, DataOutput stream, int omittedBytes) {
        int start = out.writerIndex();
        try {
            // The frame's size then overwrites these bytes and the flag that follows them.
            out.writeMedium(0);
            format(version).looseMarshalNestedObject(command, stream);
            int sizeBytes = out.writerIndex() - start - Integer.BYTES + omittedBytes;
            if (sizeBytes > maxFrameBytes) {
                throw new IOException(sizeBytes + " bytes are more than the largest frame, " + maxFrameBytes);
            }
            out.setInt(start, sizeBytes);
        } catch (IOException e) {
            out.writerIndex(start);
            throw Refusal.invalid("it cannot be written as OpenWire: " + Text.quote(String.valueOf(e.getMessage())));
        }
    }

    /** As {@link #write}, without copying a large body, which its other receivers share. */
    static void dispatch(MessageDispatch dispatch, int version, int maxFrameBytes, Connection socket) {
        ByteSequence body =
                dispatch.getMessage() == null ? null : dispatch.getMessage().getContent();
        if (body == null || body.length < LARGE_BYTES) {
            write(dispatch, version, maxFrameBytes, socket.out());
            return;
        }
        ByteBuf rest = Unpooled.buffer();
        AroundBody out = new AroundBody(rest, body);
        write(dispatch, version, maxFrameBytes, rest, out, body.length);
        socket.out().writeBytes(rest, out.bodyIndex);
        socket.write(body.data, body.offset, body.length);
        socket.out().writeBytes(rest);
    }

    /** Writes all but the body, and notes where that belongs. */
    private static final class AroundBody extends ByteBufOutputStream {
        private final ByteSequence body;
        int bodyIndex;

        AroundBody(ByteBuf out, ByteSequence body) {
            super(out);
            this.body = body;
        }

        @Override
        @SuppressWarnings("ReferenceEquality") // The marshaller passes the body's own array.
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (bytes == body.data && offset == body.offset && length == body.length) {
                bodyIndex = buffer().writerIndex();
            } else {
                super.write(bytes, offset, length);
            }
        }
    }

    private static OpenWireFormat format(int version) {
        return FORMATS.computeIfAbsent(version, known -> new OpenWireFormat(known));
    }
}
