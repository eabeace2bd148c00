package io.crossdock.api.log;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import java.nio.ByteBuffer;

/** Compresses the records of a log's batches. Any thread may call it, and both methods may take long. */
public interface Codecs {
    /** For a broker without an adapter that brings codecs. */
    Codecs NONE = new Codecs() {
        @Override
        public byte[] inflate(int codec, ByteBuffer compressed, int maxBytes) {
            throw missing();
        }

        @Override
        public byte[] deflate(int codec, ByteBuffer plain) {
            throw missing();
        }

        private Refusal missing() {
            return Refusal.unsupported("compressed records need the Kafka adapter on the class path");
        }
    };

    /**
     * Undoes {@link #deflate}.
     *
     * @param codec the low three bits of a batch's attributes
     * @throws Refusal {@link Reason#TOO_LARGE} past {@code maxBytes}, or {@link Reason#INVALID} for damaged input
     */
    byte[] inflate(int codec, ByteBuffer compressed, int maxBytes);

    byte[] deflate(int codec, ByteBuffer plain);
}
