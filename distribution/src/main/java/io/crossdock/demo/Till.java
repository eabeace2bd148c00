package io.crossdock.demo;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;

/** A till posts sales and cake orders over REST. It publishes on topics, and does not know who keeps them. */
record Till(HttpClient http, String broker, String shop) {
    private static final List<String> GOODS = List.of("baguette", "croissant", "rye loaf", "cinnamon bun", "pretzel");
    private static final int EARLIER_SALES = 60;
    private static final Duration BETWEEN_EARLIER_SALES = Duration.ofHours(2);

    Till(String broker, String shop) {
        this(HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build(), broker, shop);
    }

    void run() throws IOException, InterruptedException {
        Random random = new Random();
        for (long sale = 0; !Thread.interrupted(); sale++) {
            // It begins with the last days' sales, so that the report has something to replay.
            Instant time = Instant.now().minus(BETWEEN_EARLIER_SALES.multipliedBy(Math.max(0, EARLIER_SALES - sale)));
            String item = GOODS.get(random.nextInt(GOODS.size()));
            int cents = 150 + 10 * random.nextInt(40);
            post("sales", item, time, JsonObject.of("shop", shop, "item", item, "cents", cents));
            if (sale >= EARLIER_SALES) {
                if (sale % 3 == 0) {
                    String cake = sale % 60 == 0 ? "unicorn" : random.nextBoolean() ? "lemon" : "chocolate";
                    post("orders", shop + "-" + sale, time, JsonObject.of("shop", shop, "cake", cake));
                }
                Thread.sleep(100 + random.nextInt(400));
            }
        }
    }

    private void post(String what, String key, Instant time, JsonObject body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(broker + "/v1/topics/bakery/" + shop + "/" + what))
                .header("User-Agent", "till-" + shop)
                .header("Content-Type", "application/json")
                .header("Crossdock-Key", key)
                .header("Crossdock-Timestamp", time.toString())
                .POST(HttpRequest.BodyPublishers.ofString(body.encode()))
                .build();
        HttpResponse<String> answer = http.send(request, HttpResponse.BodyHandlers.ofString());
        if (answer.statusCode() != 200) {
            throw new IOException(answer.body());
        }
    }
}
