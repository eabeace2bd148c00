package io.crossdock.s3;

import io.crossdock.api.Content;
import io.crossdock.core.engine.disk.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The objects below one prefix of a bucket. */
record S3Store(S3Client client, String bucket, String prefix, Duration timeout) implements ObjectStore {
    private static final int RANGE_NOT_SATISFIABLE = 416;

    /** A socket has no time-out for writing, so an upload gets as long as it would take at this rate. */
    private static final int SLOWEST_BYTES_PER_MILLI = 512;

    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        try {
            client.putObject(
                    request -> request.bucket(bucket)
                            .key(prefix + key)
                            .overrideConfiguration(limits -> limits.apiCallAttemptTimeout(
                                    timeout.plusMillis(sizeBytes / SLOWEST_BYTES_PER_MILLI))),
                    RequestBody.fromContentProvider(() -> open(content), sizeBytes, "application/octet-stream"));
        } catch (SdkException | UncheckedIOException e) {
            throw failed("write", key, e);
        }
    }

    private static InputStream open(Content content) {
        try {
            return content.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public byte[] get(String key, long offset, int length) throws IOException {
        String range = "bytes=" + offset + "-" + (offset + length - 1);
        try (ResponseInputStream<GetObjectResponse> in = client.getObject(
                request -> request.bucket(bucket).key(prefix + key).range(range))) {
            byte[] bytes = new byte
                    [(int) Math.min(
                            length, Objects.requireNonNullElse(in.response().contentLength(), 0L))];
            if (in.readNBytes(bytes, 0, bytes.length) < bytes.length) {
                throw new IOException("the connection ended early");
            }
            return bytes;
        } catch (NoSuchKeyException missing) {
            throw new NoSuchFileException(urlOf(key));
        } catch (SdkException | IOException | UncheckedIOException e) {
            if (e instanceof S3Exception refused && refused.statusCode() == RANGE_NOT_SATISFIABLE) {
                return new byte[0];
            }
            throw failed("read", key, e);
        }
    }

    @Override
    public List<String> list(String folder) throws IOException {
        try {
            return client
                    .listObjectsV2Paginator(request ->
                            request.bucket(bucket).prefix(prefix + folder).delimiter("/"))
                    .contents()
                    .stream()
                    .map(object -> object.key().substring(prefix.length()))
                    .filter(key -> !key.endsWith("/"))
                    .sorted()
                    .toList();
        } catch (SdkException | UncheckedIOException e) {
            throw failed("list", folder, e);
        }
    }

    @Override
    public void delete(String key) throws IOException {
        try {
            client.deleteObject(request -> request.bucket(bucket).key(prefix + key));
        } catch (SdkException | UncheckedIOException e) {
            // Amazon answers that a missing object was deleted, but other services do not.
            if (!(e instanceof NoSuchKeyException)) {
                throw failed("delete", key, e);
            }
        }
    }

    private IOException failed(String verb, String key, Exception cause) {
        return new IOException("cannot " + verb + " " + urlOf(key) + ": " + cause.getMessage(), cause);
    }

    @Override
    public String urlOf(String key) {
        return "s3://" + bucket + "/" + prefix + key;
    }

    @Override
    public void close() {
        client.close();
    }
}
