apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: holdall
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdall
spec:
  replicas: 2
  selector:
    matchLabels: { app: holdall }
  template:
    metadata:
      labels: { app: holdall }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before the stop, the 25 s that requests get, and the end of commands.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: holdall
          image: holdall
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - secretRef: { name: holdall }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          lifecycle:
            # Lets the Service stop sending requests first.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: volume, mountPath: /volume }
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
            - { name: config, mountPath: /etc/holdall, readOnly: true }
      volumes:
        - name: volume
          persistentVolumeClaim: { claimName: holdall }
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - name: config
          configMap: { name: holdall }
---
apiVersion: v1
kind: Service
metadata:
  name: holdall
spec:
  selector: { app: holdall }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: holdall
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: holdall }
