package io.crossdock.jms;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.openwire.OpenWireFormat;

/**
 * ActiveMQ's marshallers, in the loose encoding and with no cache, so that they hold no state and any thread may use
 * them. A command's bytes here are its protocol version, its type and its fields.
 */
final class Wire {
    static final int OLDEST_VERSION = 9;
    static final int NEWEST_VERSION = 12;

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

    /** Appends a frame, or nothing if it throws. */
    static void write(DataStructure command, int version, int maxFrameBytes, ByteBuf out) {
        int start = out.writerIndex();
        try {
            // The frame's size then overwrites these bytes and the flag that follows them.
            out.writeMedium(0);
            format(version).looseMarshalNestedObject(command, new ByteBufOutputStream(out));
            int sizeBytes = out.writerIndex() - start - Integer.BYTES;
            if (sizeBytes > maxFrameBytes) {
                throw new IOException(sizeBytes + " bytes are more than the largest frame, " + maxFrameBytes);
            }
            out.setInt(start, sizeBytes);
        } catch (IOException e) {
            out.writerIndex(start);
            throw Refusal.invalid("it cannot be written as OpenWire: " + Text.quote(String.valueOf(e.getMessage())));
        }
    }

    private static OpenWireFormat format(int version) {
        return FORMATS.computeIfAbsent(version, known -> new OpenWireFormat(known));
    }
}
