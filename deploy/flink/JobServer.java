import java.util.List;
import org.apache.beam.model.pipeline.v1.RunnerApi.Pipeline;
import org.apache.beam.runners.flink.FlinkJobInvoker;
import org.apache.beam.runners.flink.FlinkJobServerDriver;
import org.apache.beam.runners.flink.FlinkJobServerDriver.FlinkServerConfiguration;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkPipelineRunner;
import org.apache.beam.runners.jobsubmission.JobInvocation;
import org.apache.beam.runners.jobsubmission.PortablePipelineRunner;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.util.concurrent.ListeningExecutorService;

/** Beam's job server, but it uploads no jars with a job: the TaskManagers have the same class path. */
class JobServer extends FlinkJobInvoker {
  private JobServer(FlinkServerConfiguration configuration) {
    super(configuration);
  }

  public static void main(String[] arguments) {
    FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
    FlinkServerConfiguration configuration = FlinkJobServerDriver.parseArgs(arguments);
    FlinkJobServerDriver.fromConfig(configuration, () -> new JobServer(configuration)).run();
  }

  @Override
  protected JobInvocation createJobInvocation(
      String id,
      String token,
      ListeningExecutorService executor,
      Pipeline pipeline,
      FlinkPipelineOptions options,
      PortablePipelineRunner uploading) {
    PortablePipelineRunner runner = new FlinkPipelineRunner(options, System.getenv("FLINK_CONF_DIR"), List.of());
    return super.createJobInvocation(id, token, executor, pipeline, options, runner);
  }
}
