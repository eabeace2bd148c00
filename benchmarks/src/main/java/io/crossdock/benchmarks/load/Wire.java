package io.crossdock.benchmarks.load;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.util.Deque;
import java.util.function.Consumer;

/** One connection of a {@link Reactor}, on its thread. Output is flushed once per poll. */
public final class Wire {
    private static final byte[] NOTHING = {};

    private final SelectionKey key;
    private final ByteChannel channel;
    private final ByteBuffer output;
    private final Consumer<ByteBuffer> reader;
    private final Deque<Wire> unflushed;
    private byte[] partialFrame = NOTHING;
    private int readInterest = SelectionKey.OP_READ;

    Wire(SelectionKey key, ByteChannel channel, int outputBytes, Consumer<ByteBuffer> reader, Deque<Wire> unflushed) {
        this.key = key;
        this.channel = channel;
        this.output = ByteBuffer.allocateDirect(outputBytes);
        this.reader = reader;
        this.unflushed = unflushed;
    }

    /** The buffer to append frames to. */
    public ByteBuffer output() {
        // Bytes already there are either queued for the next poll or waiting for the socket to drain.
        if (output.position() == 0) {
            unflushed.add(this);
        }
        return output;
    }

    public int freeBytes() {
        return output.remaining();
    }

    /** Leaves everything that the broker sends from now on in the socket. */
    public void stopReading() {
        readInterest = 0;
        key.interestOps(key.interestOps() & SelectionKey.OP_WRITE);
    }

    void flush() throws IOException {
        channel.write(output.flip());
        key.interestOps(output.hasRemaining() ? readInterest | SelectionKey.OP_WRITE : readInterest);
        output.compact();
    }

    void read(ByteBuffer input) throws IOException {
        input.clear().put(partialFrame);
        if (!input.hasRemaining()) {
            throw new BenchmarkFailure("the broker sent a frame of more than " + input.capacity() + " bytes");
        }
        if (channel.read(input) < 0) {
            throw new BenchmarkFailure("the broker closed a connection");
        }
        reader.accept(input.flip());
        partialFrame = input.hasRemaining() ? new byte[input.remaining()] : NOTHING;
        input.get(partialFrame);
    }

    void close() throws IOException {
        channel.close();
    }
}
