package io.crossdock.cluster.ratis;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.MessageLite;
import org.apache.ratis.thirdparty.com.google.protobuf.Parser;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;

/** Turns Ratis's messages into frames and back. Both refer to the bytes of large entries instead of copying them. */
final class RaftFrames {
    private static final int BUFFER_BYTES = 1_024;

    private RaftFrames() {}

    static ByteBuf frame(char kind, MessageLite message) {
        List<ByteBuf> parts = new ArrayList<>();
        OutputStream collector = new OutputStream() {
            @Override
            public void write(int value) {
                parts.add(Unpooled.wrappedBuffer(new byte[] {(byte) value}));
            }

            /** What is longer than the encoder's buffer is an entry's own bytes, which never change. */
            @Override
            public void write(byte[] bytes, int offset, int length) {
                parts.add(
                        length > BUFFER_BYTES
                                ? Unpooled.wrappedBuffer(bytes, offset, length)
                                : Unpooled.copiedBuffer(bytes, offset, length));
            }
        };
        try {
            CodedOutputStream out = CodedOutputStream.newInstance(collector, BUFFER_BYTES);
            out.writeRawByte(kind);
            message.writeTo(out);
            out.flush();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return Unpooled.wrappedBuffer(parts.size(), parts.toArray(ByteBuf[]::new));
    }

    static <T> T parse(Parser<T> parser, ByteBuf body) throws IOException {
        CodedInputStream in = UnsafeByteOperations.unsafeWrap(
                        body.array(), body.arrayOffset() + body.readerIndex(), body.readableBytes())
                .newCodedInput();
        in.enableAliasing(true);
        return parser.parseFrom(in);
    }
}
