# UNTRIED: this has never run on Kubernetes. It runs nightly.sh on one node; see README.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: rankbench-node1
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0 # A regression must not be tried again until it passes.
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
          # Always the same node, since machines differ by more than most regressions.
          nodeSelector:
            kubernetes.io/hostname: node1
          hostname: node1 # Otherwise each night's pod would count as a new host.
          tolerations:
            - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
          containers:
            - name: rankbench
              image: YOUR_REGISTRY/rankbench # Built from tools/Dockerfile.
              command: [/opt/rankbench/share/rankbench/recipes/nightly.sh, /results, rankbench-run]
              resources:
                limits:
                  nvidia.com/gpu: 8
              volumeMounts:
                - { name: results, mountPath: /results }
                - { name: shared-memory, mountPath: /dev/shm }
          volumes:
            # Give this folder to the node's node_exporter as --collector.textfile.directory.
            - name: results
              hostPath: { path: /var/lib/rankbench, type: DirectoryOrCreate }
            # MPI and NCCL need more than a container's 64 MB.
            - name: shared-memory
              emptyDir: { medium: Memory }
