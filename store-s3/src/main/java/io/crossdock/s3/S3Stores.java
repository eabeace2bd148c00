package io.crossdock.s3;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.StoreSettings;
import io.crossdock.core.broker.storage.ObjectStores;
import io.crossdock.core.engine.disk.ObjectStore;
import java.net.URI;
import java.time.Duration;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Makes S3's client. With an access key it asks no metadata service, since the region and the defaults are given too. */
public final class S3Stores implements ObjectStores {
    @Override
    public ObjectStore openS3(String bucket, String prefix, Settings settings) {
        Duration timeout = settings.get(StoreSettings.TIMEOUT);
        S3ClientBuilder client = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(timeout)
                        .socketTimeout(timeout))
                .region(Region.of(settings.get(StoreSettings.REGION)))
                .defaultsMode(DefaultsMode.STANDARD)
                // Objects carry checksums of their own, and many services lack S3's newer ones.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
        if (!settings.get(StoreSettings.ENDPOINT).isEmpty()) {
            client.endpointOverride(URI.create(settings.get(StoreSettings.ENDPOINT)))
                    .forcePathStyle(true);
        }
        if (!settings.get(StoreSettings.ACCESS_KEY).isEmpty()) {
            client.credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(
                    settings.get(StoreSettings.ACCESS_KEY), settings.get(StoreSettings.SECRET_KEY))));
        }
        return new S3Store(client.build(), bucket, prefix, timeout);
    }
}
