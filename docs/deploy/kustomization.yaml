# kubectl create secret generic holdall --from-literal=HOLDALL_DATABASE_URL=postgresql://… \
#     --from-literal=AWS_ACCESS_KEY_ID=… --from-literal=AWS_SECRET_ACCESS_KEY=… --from-literal=AWS_REGION=…
# kubectl apply --kustomize docs/deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [kubernetes.yaml]
configMapGenerator:
  - name: holdall
    files: [holdall.toml]
images:
  - name: holdall
    newName: registry.example.com/holdall
    newTag: 0.1.0
