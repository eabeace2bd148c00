import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/** A structured stream that copies what is new in the topic "in" to "out", in capitals. Its argument is a broker's address. */
public class SparkJob {
    public static void main(String[] args) throws Exception {
        SparkSession spark = SparkSession.builder()
                .master("local[1]")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.ui.enabled", false)
                .getOrCreate();
        spark.readStream()
                .format("kafka")
                .option("kafka.bootstrap.servers", args[0])
                .option("subscribe", "in")
                .option("startingOffsets", "earliest")
                .option("maxOffsetsPerTrigger", 40)
                .load()
                .selectExpr("key", "upper(cast(value as string)) as value")
                .writeStream()
                .format("kafka")
                .option("kafka.bootstrap.servers", args[0])
                .option("topic", "out")
                .option("checkpointLocation", "checkpoints")
                .trigger(Trigger.AvailableNow())
                .start()
                .awaitTermination();
        spark.stop();
        System.exit(0);
    }
}
